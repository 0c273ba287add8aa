import { createAnthropic } from "@ai-sdk/anthropic";
import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { createOpenAI } from "@ai-sdk/openai";
import { stepCountIs, streamText, tool } from "ai";
import { compareFinal, prompts, recordingRuns, sendHeaders, weather } from "./common.js";

export { describe } from "./common.js";

globalThis.AI_SDK_LOG_WARNINGS = false; // they would go to stdout, among the reports

// The stream is read to its end, since a tool may still run after an error.
async function read(q, result) {
  let failure;
  for await (const part of result.fullStream) {
    if (part.type === "text-delta") q.addText(part.text);
    if (part.type === "error") failure ??= part.error;
  }
  if (failure) throw failure;
}

const turn = (open, providerOptions) => async (q, answer) => {
  sendHeaders(q.headers);
  const { name, description, schema } = weather;
  const messages = [];
  let finalText = "";
  for (const content of prompts(q)) {
    messages.push({ role: "user", content });
    const result = streamText({
      model: open(q),
      messages,
      providerOptions,
      tools: { [name]: tool({ description, inputSchema: schema, execute: recordingRuns(q, answer) }) },
      stopWhen: stepCountIs(10),
      experimental_telemetry: { isEnabled: false },
      onError() {},
    });
    await read(q, result);
    messages.push(...(await result.response).messages);
    for (const step of await result.steps) finalText += step.text;
  }
  compareFinal(answer, finalText);
};

const settings = (q, path) => ({ baseURL: q.url + path, apiKey: q.key });

export const chat = turn((q) => createOpenAI(settings(q, "/v1")).chat(q.model));
export const responses = turn((q) => createOpenAI(settings(q, "/v1")).responses(q.model));
export const unstored = turn((q) => createOpenAI(settings(q, "/v1")).responses(q.model), {
  openai: { store: false, include: ["reasoning.encrypted_content"] },
});
export const anthropic = turn((q) => createAnthropic(settings(q, "/v1"))(q.model));
export const google = turn((q) => createGoogleGenerativeAI(settings(q, "/v1beta"))(q.model));
