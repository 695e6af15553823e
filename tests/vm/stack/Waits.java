// SPDX-License-Identifier: GPL-2.0
/* Threads that wait below interpreted frames and below compiled ones. */
import java.util.concurrent.locks.LockSupport;

public class Waits {
	static int descend(int depth, boolean stay)
	{
		if (depth > 0)
			return descend(depth - 1, stay) + 1;
		do
			LockSupport.parkNanos(stay ? Long.MAX_VALUE : 1);
		while (stay);
		return 0;
	}

	static int wander(int depth) throws InterruptedException
	{
		if (depth > 0)
			return wander(depth - 1) + 1;
		Thread.sleep(Long.MAX_VALUE);
		return 0;
	}

	public static void main(String[] args) throws InterruptedException
	{
		for (int i = 0; i < 300; i++)
			descend(40, false);
		Thread compiled = new Thread("compiled") {
			public void run()
			{
				descend(40, true);
			}
		};
		compiled.start();
		while (compiled.getState() != Thread.State.TIMED_WAITING)
			Thread.sleep(10);
		System.out.println("ready");
		wander(20);
	}
}
