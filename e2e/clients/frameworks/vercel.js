import { createAnthropic } from "@ai-sdk/anthropic";
import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { createOpenAI } from "@ai-sdk/openai";
import { stepCountIs, streamText, tool } from "ai";
import { compareFinal, recordingRuns, sendHeaders, weather } from "./common.js";

export { describe } from "./common.js";

globalThis.AI_SDK_LOG_WARNINGS = false; // they would go to stdout, among the reports

const turn = (open) => async (q, answer) => {
  sendHeaders(q.headers);
  const { name, description, schema } = weather;
  const result = streamText({
    model: open(q),
    prompt: q.prompt,
    tools: { [name]: tool({ description, inputSchema: schema, execute: recordingRuns(q, answer) }) },
    stopWhen: stepCountIs(10),
    experimental_telemetry: { isEnabled: false },
    onError() {},
  });
  // The stream is read to its end, since a tool may still run after an error.
  let failure;
  for await (const part of result.fullStream) {
    if (part.type === "text-delta") q.addText(part.text);
    if (part.type === "error") failure ??= part.error;
  }
  if (failure) throw failure;
  compareFinal(answer, await result.text);
};

const settings = (q, path) => ({ baseURL: q.url + path, apiKey: q.key });

export const chat = turn((q) => createOpenAI(settings(q, "/v1")).chat(q.model));
export const responses = turn((q) => createOpenAI(settings(q, "/v1")).responses(q.model));
export const anthropic = turn((q) => createAnthropic(settings(q, "/v1"))(q.model));
export const google = turn((q) => createGoogleGenerativeAI(settings(q, "/v1beta"))(q.model));
