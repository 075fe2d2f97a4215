"""Problems, their draft and versions, and their tests."""
