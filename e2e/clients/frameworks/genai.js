import { GoogleGenAI } from "@google/genai";
import { z } from "zod";
import { prompts, recordingRuns, sendHeaders, weather } from "./common.js";

export { describe } from "./common.js";

const { name, description, schema } = weather;
const declaration = { functionDeclarations: [{ name, description, parametersJsonSchema: z.toJSONSchema(schema) }] };

function open(q) {
  sendHeaders(q.headers);
  return new GoogleGenAI({ vertexai: false, apiKey: q.key, httpOptions: { baseUrl: q.url } });
}

function runCalls(q, answer, calls) {
  const run = recordingRuns(q, answer);
  return Promise.all(calls.map(async ({ id, args }) => ({ functionResponse: { id, name, response: { output: await run(args) } } })));
}

// Returns the stream's calls.
async function read(q, stream) {
  const calls = [];
  for await (const chunk of stream) {
    for (const part of chunk.candidates?.[0].content?.parts ?? []) {
      if (!part.thought) q.addText(part.text);
      if (part.functionCall) calls.push(part.functionCall);
    }
  }
  return calls;
}

// The SDK's automatic function calling. It has no result but the chunks.
export async function automatic(q, answer) {
  const callable = { tool: async () => declaration, callTool: (calls) => runCalls(q, answer, calls) };
  await read(q, await open(q).models.generateContentStream({ model: q.model, contents: q.prompt, config: { tools: [callable] } }));
}

// The SDK's chat, which leaves a response out of its history if it finds a chunk invalid.
export async function chat(q, answer) {
  const conversation = open(q).chats.create({ model: q.model, config: { tools: [declaration] } });
  for (let message of prompts(q)) {
    while (message.length > 0) {
      const calls = await read(q, await conversation.sendMessageStream({ message }));
      message = await runCalls(q, answer, calls);
    }
  }
}
