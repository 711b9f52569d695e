"""The browser table: its server, and in `page/` what the browser runs."""
