"""Events in memory: the array, windows, accumulation into frames, rendering and denoising."""
