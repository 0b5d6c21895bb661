"""The napari plugin: widgets that call the library, and hold no method of their own."""
