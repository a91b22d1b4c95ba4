"""The admin site: open to editors, limited to their projects, and read-only unless an action does the write."""
