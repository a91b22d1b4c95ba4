"""How results come to be: from the transaction that takes in a span to the one that stores its verdict."""
