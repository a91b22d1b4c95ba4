"""Rules on live results, and the messages that they, promotions and experiments send."""
