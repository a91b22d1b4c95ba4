"""Reading and writing the files that people have. Nothing here touches the database."""
