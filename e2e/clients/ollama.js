import { Ollama } from "ollama";

export const describe = (error) => ({ status: error.status_code, message: error.message });

export async function chat(q, answer) {
  const client = new Ollama({ host: q.url, headers: { ...q.headers, Authorization: `Bearer ${q.key}` } });
  const response = await client.chat({ model: q.model, messages: [{ role: "user", content: q.prompt }], stream: q.stream });
  for await (const { message, done_reason } of q.stream ? response : [response]) {
    q.addText(message.content);
    for (const call of message.tool_calls ?? []) answer.call += call.function.name + JSON.stringify(call.function.arguments);
    answer.ending += done_reason ?? "";
  }
}
