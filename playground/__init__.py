"""The playground: prompts tried side by side, with streamed answers, on their way to an experiment."""
