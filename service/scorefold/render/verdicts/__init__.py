"""What each kind of answer comes to, in words. Every medium shows these same sentences."""
