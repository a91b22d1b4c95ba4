"""FORMAT_MODULE_PATH: the admin writes times as the pages do."""
