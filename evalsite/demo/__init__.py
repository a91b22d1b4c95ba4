"""The sample project of `evalsite serve --demo`. Its tickets were written and labelled by a model."""
