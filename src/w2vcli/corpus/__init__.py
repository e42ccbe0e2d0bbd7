"""From files of text to counts of words, and to the ids that training reads."""
