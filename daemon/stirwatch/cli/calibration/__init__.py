"""The densities of z-values in a user's footage, and the settings that they suggest."""
