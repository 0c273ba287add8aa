import { createOpenAI } from "@ai-sdk/openai";
import { generateText, stepCountIs, streamText, tool } from "ai";
import { z } from "zod";

export const describe = (error) => ({ status: error.statusCode, message: error.message });

async function run(q, answer, execute, more) {
  const openai = createOpenAI({ baseURL: `${q.url}/v1`, apiKey: q.key, headers: q.headers });
  const settings = {
    model: openai.chat(q.model),
    prompt: q.prompt,
    tools: { weather: tool({ inputSchema: z.object({ city: z.string() }), execute }) },
    stopWhen: stepCountIs(10),
    maxRetries: 0,
    ...more,
  };
  if (!q.stream) {
    const result = await generateText(settings);
    q.addText(result.text);
    return result;
  }
  const result = streamText({ ...settings, onError() {} });
  for await (const part of result.fullStream) {
    if (part.type === "text-delta") q.addText(part.text);
    if (part.type !== "error") continue;
    if (part.error.statusCode) throw part.error; // the request itself was refused
    answer.notice = part.error.message;
  }
  return result;
}

export async function chat(q, answer) {
  const result = await run(q, answer);
  answer.ending = await result.rawFinishReason;
  answer.call = (await result.toolCalls).map((call) => call.toolName + JSON.stringify(call.input)).join("");
}

// The SDK's own loop.
export async function agent(q, answer) {
  const result = await run(q, answer, (input) => {
    answer.ran++;
    answer.call = `weather${JSON.stringify(input)}`;
    return "sunny";
  });
  answer.ending = await result.rawFinishReason;
}

// As chat, but it gives up after half a second with no chunk.
export async function impatient(q, answer) {
  const result = await run(q, answer, undefined, { timeout: { chunkMs: 500 } });
  answer.ending = await result.rawFinishReason;
}
