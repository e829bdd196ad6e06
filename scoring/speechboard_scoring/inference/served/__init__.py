"""Models that sit behind an OpenAI-compatible server, such as vLLM."""
