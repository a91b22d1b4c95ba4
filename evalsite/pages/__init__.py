"""What every page shares: access, navigation, forms, live updates and template tags."""
