from voice_agent.llm.events import CompletionRecord as CompletionRecord
