"""Work on an existing Ray cluster. The nodes see neither the project nor its servers, only the storage."""
