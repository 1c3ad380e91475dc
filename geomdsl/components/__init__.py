"""The exact algebra for models: sparse arrays over the field of scalars."""
