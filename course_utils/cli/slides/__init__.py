"""A notebook as slides to lecture from. cells.py and outline.py say what goes on each, and deck.js makes it fit."""
