"""What the parts exchange: packets, pictures, records and errors, and the means to pass them."""
