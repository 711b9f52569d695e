"""The PettingZoo and batch environments, and the parts that Gymnasium shares."""
