"""One reader per format, each yielding the same patient, note and event rows."""
