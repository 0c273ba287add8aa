import { CohereClientV2 } from "cohere-ai";

export const describe = (error) => ({ status: error.statusCode, message: error.body?.message ?? error.message });

export async function chat(q, answer) {
  const client = new CohereClientV2({ baseUrl: q.url, environment: q.url, token: q.key });
  const request = { model: q.model, messages: [{ role: "user", content: q.prompt }] };
  const options = { headers: q.headers, maxRetries: 0 };
  const spell = (call) => (call?.function.name ?? "") + (call?.function.arguments ?? "");
  if (!q.stream) {
    const { message, finishReason } = await client.chat(request, options);
    for (const part of message.content ?? []) q.addText(part.text);
    answer.call = (message.toolCalls ?? []).map(spell).join("");
    answer.ending = finishReason;
    return;
  }
  for await (const { type, delta } of await client.chatStream(request, options)) {
    if (type === "content-delta") q.addText(delta.message.content.text);
    if (type === "tool-call-start" || type === "tool-call-delta") answer.call += spell(delta.message.toolCalls);
    if (type === "message-end") Object.assign(answer, { ending: delta.finishReason, notice: delta.error });
  }
}
