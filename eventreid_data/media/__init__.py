"""Still pictures, video, and the footage of a tracklet."""
