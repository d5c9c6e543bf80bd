"""Our default models beside RecTools' EASE, item kNN and SASRec: see book/peers.md."""
