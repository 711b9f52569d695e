"""The table's routes. The coach's are beside this folder, in `practice`, `study` and `importing`."""
