"""Building blocks. Spiking ones take frames time-major, as `(T * B, C, H, W)`."""
