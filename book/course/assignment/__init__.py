"""The marked assignment. `book/course/assignment.md` says how to set and mark it."""
