import Anthropic from "@anthropic-ai/sdk";

export const describe = (error) => ({ status: error.status, message: error.message });

export async function stream(q, answer) {
  const client = new Anthropic({ baseURL: q.url, apiKey: q.key, defaultHeaders: q.headers, maxRetries: 0 });
  const request = { model: q.model, max_tokens: 1024, messages: [{ role: "user", content: q.prompt }] };
  const message = await client.messages.stream(request).on("text", q.addText).finalMessage();
  answer.call = message.content.filter((block) => block.type === "tool_use").map((call) => call.name + JSON.stringify(call.input)).join("");
  answer.ending = message.stop_reason;
}
