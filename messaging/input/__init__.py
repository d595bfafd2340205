"""Input as people and models write it, made clean or refused with the cause."""
