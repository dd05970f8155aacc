/** Up to here, a trip to the thread pool costs more than the read or write itself. */
const SYNC_BYTES = 256 * 1024;
/** A step that takes this long has waited for the disk, and not only for its cache. */
const SLOW_MS = 10;
/** So many quick steps in the thread pool show that the disk has caught up. */
const QUICK_STEPS = 64;

/** The reads or writes of one file. Short ones block the process, unless the disk has shown that it is slow. */
export class DiskSteps {
  private pooledLeft = 0;

  async take<T>(bytes: number, blocking: () => T, pooled: () => Promise<T>): Promise<T> {
    const began = performance.now();
    const result = bytes <= SYNC_BYTES && this.pooledLeft === 0 ? blocking() : await pooled();
    this.pooledLeft = performance.now() - began > SLOW_MS ? QUICK_STEPS : Math.max(0, this.pooledLeft - 1);
    return result;
  }
}
