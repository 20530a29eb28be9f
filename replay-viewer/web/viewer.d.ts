// What `src/web.rs` gives the page, and what `src/host.rs` asks of it. An address is JSON of the link's keys.

declare function wasm_bindgen(options: { module_or_path: BufferSource }): Promise<unknown>;

declare namespace wasm_bindgen {
  class Viewer {
    static start(canvas: HTMLCanvasElement, isLight: boolean): Promise<Viewer>;
    open(names: string[], files: Uint8Array[], address: string, watches: boolean): void;
    go(address: string, watches: boolean): void;
  }
}

interface Window {
  retickHost: {
    pick(): void;
    copyLink(): void;
    save(name: string, bytes: Uint8Array<ArrayBuffer>): void;
    moved(address: string): void;
    tell(title: string, status: string): void;
  };
}
