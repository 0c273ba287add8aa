// What the framework clients share. Each exported client runs one streamed agent
// turn with one tool, and leaves the framework's retries at their defaults.
import { z } from "zod";

const { fetch } = globalThis;

/**
 * Adds a question's headers to the requests that follow, in the same way for every framework.
 * A request to another host ends the process, since a framework might swallow an error.
 * @param {Record<string, string>} added
 */
export function sendHeaders(added) {
  globalThis.fetch = (url, options) => {
    if (new URL(url).hostname !== "127.0.0.1") {
      console.error(`A framework tried to reach ${url}.`);
      process.exit(1);
    }
    return fetch(url, { ...options, headers: [...new Headers(options?.headers), ...Object.entries(added)] });
  };
}

export const describe = (error) => ({ status: error.status ?? error.statusCode, message: error.message ?? JSON.stringify(error) });

/**
 * Returns what the user says, in order.
 * @param {{prompt: string, followUp?: string}} q
 */
export const prompts = (q) => (q.followUp ? [q.prompt, q.followUp] : [q.prompt]);

export const weather = { name: "weather", description: "Gives a city's weather.", schema: z.object({ city: z.string() }) };

/**
 * Returns the tool's function, which records each run in the answer.
 * @param {{key: string, postInTool?: string}} q
 * @param {{ran: number, call: string}} answer
 */
export const recordingRuns = (q, answer) => async (input) => {
  if (q.postInTool) await fetch(q.postInTool, { method: "POST", headers: { Authorization: `Bearer ${q.key}` } });
  answer.ran++;
  answer.call += weather.name + JSON.stringify(input);
  return "sunny";
};

/**
 * Notes it if the framework's result is not the text that it streamed.
 * @param {{text: string, notice: string}} answer
 * @param {string | undefined} finalText
 */
export function compareFinal(answer, finalText = "") {
  if (finalText !== answer.text) answer.notice = `the final text is ${JSON.stringify(finalText)}`;
}
