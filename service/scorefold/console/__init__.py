"""The console: pages under /ui, for what a project has stored."""
