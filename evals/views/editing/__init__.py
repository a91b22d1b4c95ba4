"""The editor. All its state is in the posted form, which the server draws again after every change."""
