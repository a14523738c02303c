"""The maintainers' commands: the Chinese edition, exercise sections, the site and slides."""
