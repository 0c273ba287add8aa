import { GoogleGenAI } from "@google/genai";
import { z } from "zod";
import { recordingRuns, sendHeaders, weather } from "./common.js";

export { describe } from "./common.js";

// The SDK's automatic function calling. It has no result but the chunks.
export async function automatic(q, answer) {
  sendHeaders(q.headers);
  const { name, description, schema } = weather;
  const run = recordingRuns(q, answer);
  const respond = async ({ id, args }) => ({ functionResponse: { id, name, response: { output: await run(args) } } });
  const callable = {
    tool: async () => ({ functionDeclarations: [{ name, description, parametersJsonSchema: z.toJSONSchema(schema) }] }),
    callTool: (calls) => Promise.all(calls.map(respond)),
  };
  const { models } = new GoogleGenAI({ vertexai: false, apiKey: q.key, httpOptions: { baseUrl: q.url } });
  for await (const chunk of await models.generateContentStream({ model: q.model, contents: q.prompt, config: { tools: [callable] } })) {
    for (const part of chunk.candidates?.[0].content?.parts ?? []) q.addText(part.text);
  }
}
