"""The one reader and the one writer, and the formats behind them."""
