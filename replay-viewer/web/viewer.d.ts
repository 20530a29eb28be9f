// What `src/web.rs` gives the page, and what `src/host.rs` asks of it. An address is JSON of the link's keys.

declare function wasm_bindgen(options: { module_or_path: BufferSource }): Promise<unknown>;

declare namespace wasm_bindgen {
  class Viewer {
    static start(canvas: HTMLCanvasElement, isLight: boolean): Promise<Viewer>;
    open(names: string[], files: Uint8Array[], address: string, watches: boolean, adds: boolean): void;
    go(address: string, watches: boolean): void;
    work(draws: boolean): boolean;
    panic(): string | undefined;
  }
}

interface Window {
  retickHost: {
    pick(): void;
    copyLink(): void;
    save(name: string, bytes: Uint8Array<ArrayBuffer>): void;
    moved(address: string): void;
    keepWorking(): void;
    tell(title: string, status: string): void;
  };
}
