"""What every part of the site builds on."""
