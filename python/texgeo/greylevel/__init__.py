"""Grey levels, co-occurrence and the other matrix families."""
