"""The processes behind `evalsite serve`, and the folders that they use."""
