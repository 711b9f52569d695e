"""The Gymnasium environments, which seat agents against a learner."""
