"""Whether alerts keep quiet and catch drops, and whether estimates cover."""
