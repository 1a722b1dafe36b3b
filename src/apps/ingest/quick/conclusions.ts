// An import in one pass. A long file's types are taken from its start, and its other rows are profiled as they are
// written. All that was concluded from the start must then follow from the whole file too, or nothing is committed.
import { messageOf } from '../../../support/errors.js';
import type { ReadContext } from '../file-reader.js';
import { LIMITS } from './limits.js';

/** Something that is concluded from a file's profiles. It gives plain data, and may tell notices or throw. */
type Question<Answer> = (context: ReadContext) => Answer;

/** What was concluded about one file, and from how much of it. */
export class Conclusions {
  readonly #context: ReadContext;
  readonly #answers: { readonly question: Question<unknown>; readonly answer: string }[] = [];
  readonly #hearing: Hearing;
  #profiled = 0;
  #isGuess = false;

  constructor(context: ReadContext) {
    this.#context = context;
    this.#hearing = new Hearing(context);
  }

  get isGuess(): boolean {
    return this.#isGuess;
  }

  /** The chunks to profile before the types are chosen: all, or a sample. */
  async *sample<Chunk>(chunks: AsyncIterable<Chunk>): AsyncGenerator<Chunk> {
    const { guesses } = this.#context;
    for await (const chunk of chunks) {
      if (guesses && this.#profiled === LIMITS.sampleChunks) {
        this.#isGuess = true;
        return guesses.open();
      }
      this.#profiled++;
      yield chunk;
    }
  }

  /** The same chunks from the start, each with whether it is still to be profiled. Throws if the guess was wrong. */
  async *all<Chunk>(chunks: AsyncIterable<Chunk>): AsyncGenerator<{ chunk: Chunk; isNew: boolean }> {
    let count = 0;
    for await (const chunk of chunks) {
      yield { chunk, isNew: this.#isGuess && count >= this.#profiled };
      if (++count % LIMITS.chunksPerCheck === 0) this.#check();
    }
    if (!this.#isGuess) return;
    this.#isGuess = false;
    this.#check();
    this.#context.guesses?.confirm();
  }

  ask<Answer>(question: Question<Answer>): Answer {
    if (this.#isGuess) this.#answers.push({ question, answer: this.#hearing.answer(question) });
    return question(this.#context);
  }

  #check(): void {
    const hearing = new Hearing(this.#context);
    if (this.#answers.some(({ question, answer }) => hearing.answer(question) !== answer))
      throw new Error('The start of the file is not like the rest.');
  }
}

/** Puts questions while the profiles stay as they are, and keeps their notices from the user. */
class Hearing {
  readonly #notices: string[] = [];
  readonly #context: ReadContext;

  constructor(context: ReadContext) {
    this.#context = { ...context, notice: (message) => this.#notices.push(message) };
  }

  answer(question: Question<unknown>): string {
    this.#notices.length = 0;
    try {
      return JSON.stringify([question(this.#context), this.#notices]);
    } catch (error) {
      return messageOf(error);
    }
  }
}
