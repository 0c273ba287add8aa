import Anthropic from "@anthropic-ai/sdk";
import { citySchema, setFinal } from "./final.js";

const client = (q) => new Anthropic({ baseURL: q.url, apiKey: q.key, defaultHeaders: q.headers, maxRetries: 0 });
const request = (q) => ({ model: q.model, max_tokens: 1024, messages: [{ role: "user", content: q.prompt }] });

export const describe = (error) => ({ status: error.status, message: error.message });

export async function stream(q, answer) {
  const message = await client(q).messages.stream(request(q)).on("text", q.addText).finalMessage();
  answer.call = message.content.filter((block) => block.type === "tool_use").map((call) => call.name + JSON.stringify(call.input)).join("");
  answer.ending = message.stop_reason;
}

export async function finalMessage(q, answer) {
  const callsIn = (blocks) => blocks.filter((block) => block.type === "tool_use").map((call) => [call.id, call.name, JSON.stringify(call.input)]);
  const stopped = [];
  const stream = client(q).messages.stream({ ...request(q), tools: [{ name: "weather", input_schema: citySchema }] });
  const message = await stream.on("text", q.addText).on("contentBlock", (block) => stopped.push(block)).finalMessage();
  setFinal(answer, message.content.map((block) => block.text ?? "").join(""), callsIn(message.content), callsIn(stopped));
  answer.ending = message.stop_reason;
}
