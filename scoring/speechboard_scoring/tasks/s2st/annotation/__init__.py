"""Making a reference from recordings, with the models that score one."""
