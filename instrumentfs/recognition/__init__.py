"""Name the instrument in a recording: models, their training, and timelines."""
